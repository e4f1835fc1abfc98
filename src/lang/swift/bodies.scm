(if_statement) @if
(guard_statement) @unless
[(for_statement) (while_statement) (repeat_while_statement)] @loop
(ternary_expression) @conditional
(switch_entry) @case
(catch_block) @catch

(lambda_literal) @closure
((control_transfer_statement) @exit (#match? @exit "^(return|throw)"))

(assignment target: (directly_assignable_expression [(navigation_expression) (call_expression)] @written))

(call_expression) @call

(type_identifier) @name
(navigation_expression target: (simple_identifier) @name)
(call_expression . (simple_identifier) @name)
(value_argument value: (simple_identifier) @name)
(tuple_expression value: (simple_identifier) @name)
(comparison_expression (simple_identifier) @name)
(equality_expression (simple_identifier) @name)
(lambda_parameter name: (simple_identifier) @bound)
((simple_identifier) @bound (#match? @bound "^[$]"))

[(assignment) (await_expression)] @effect
