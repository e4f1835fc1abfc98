(if_statement) @if
[(for_statement) (foreach_statement) (while_statement) (do_statement)] @loop
(conditional_expression) @conditional
[(switch_section) (switch_expression_arm)] @case
(catch_clause) @catch

[(lambda_expression) (anonymous_method_expression)] @closure
[(return_statement) (throw_statement) (throw_expression)] @exit

(assignment_expression left: [(member_access_expression) (element_access_expression)] @written)

(invocation_expression) @call
(expression_statement (invocation_expression) @discarded)

[(lvalue_expression/identifier) (type/identifier)] @name
(implicit_parameter) @bound
(parameter name: (identifier) @bound)
(declaration_pattern name: (identifier) @bound)

[(assignment_expression) (await_expression)] @effect
(postfix_unary_expression ["++" "--"]) @effect
(prefix_unary_expression ["++" "--"]) @effect
