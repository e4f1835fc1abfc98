(if_expression) @if
[(for_expression) (while_expression)] @loop
(let_declaration alternative: (_)) @unless
(match_arm) @case

[(closure_expression) (async_block)] @closure
[(return_expression) (try_expression)] @exit
(function_item body: (block [(call_expression) (identifier) (struct_expression) (binary_expression)] @exit .))
((macro_invocation macro: (identifier) @_name) @exit (#any-of? @_name "panic" "unreachable" "todo" "unimplemented" "bail"))

(assignment_expression left: [(field_expression) (index_expression) (unary_expression)] @written)
(compound_assignment_expr left: [(field_expression) (index_expression) (unary_expression)] @written)

(call_expression) @call
(expression_statement (call_expression) @discarded)

[(_expression/identifier) (_type/type_identifier)] @name
(scoped_identifier path: (identifier) @name) @path
(generic_type type: (type_identifier) @name)
(struct_expression name: (type_identifier) @name)
(_pattern/identifier) @bound

[(assignment_expression) (compound_assignment_expr) (await_expression) (return_expression) (try_expression)] @effect
