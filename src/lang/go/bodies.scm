(if_statement) @if
(for_statement) @loop
[(expression_case) (type_case) (default_case) (communication_case)] @case

(func_literal) @closure
(return_statement) @exit
((call_expression function: (identifier) @_name) @exit (#eq? @_name "panic"))

(assignment_statement left: (expression_list [(selector_expression) (index_expression) (unary_expression)] @written))
(inc_statement [(selector_expression) (index_expression)] @written)
(dec_statement [(selector_expression) (index_expression)] @written)

(call_expression) @call
(expression_statement (call_expression) @discarded)

[(_expression/identifier) (type_identifier)] @name
(parameter_declaration name: (identifier) @bound)

[(assignment_statement) (inc_statement) (dec_statement) (send_statement)] @effect
(unary_expression operator: "<-") @effect
