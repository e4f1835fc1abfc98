(if_statement) @if
[(for_statement) (while_statement) (do_statement)] @loop
(conditional_expression) @conditional
(case_statement) @case
(catch_clause) @catch

(block_literal) @closure
[(return_statement) (throw_statement)] @exit

(assignment_expression left: [(field_expression) (subscript_expression) (pointer_expression)] @written)
((assignment_expression left: (identifier) @written) (#match? @written "^_"))

[(call_expression) (message_expression)] @call
(expression_statement [(call_expression) (message_expression)] @discarded)

[(expression/identifier) (type_identifier)] @name

[(assignment_expression) (update_expression)] @effect
