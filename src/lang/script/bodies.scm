(if_statement) @if
[(for_statement) (for_in_statement) (while_statement) (do_statement)] @loop
(ternary_expression) @conditional
(switch_case) @case
(catch_clause) @catch

[(arrow_function) (function_expression)] @closure
[(return_statement) (throw_statement)] @exit

(assignment_expression left: [(member_expression) (subscript_expression)] @written)
(augmented_assignment_expression left: [(member_expression) (subscript_expression)] @written)
(update_expression argument: [(member_expression) (subscript_expression)] @written)

(call_expression) @call
(expression_statement (call_expression) @discarded)

[(identifier) (type_identifier)] @name
(arrow_function parameter: (identifier) @bound)
(required_parameter pattern: (identifier) @bound)

[(assignment_expression) (augmented_assignment_expression) (update_expression) (yield_expression) (await_expression)] @effect
(unary_expression operator: "delete") @effect
