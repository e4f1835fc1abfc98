[(if) (elsif) (if_modifier)] @if
[(unless) (unless_modifier)] @unless
[(while) (while_modifier) (for)] @loop
(conditional) @conditional
[(when) (in_clause)] @case
(rescue) @catch

(return) @exit
((call !receiver method: (identifier) @_name) @exit (#any-of? @_name "raise" "fail"))

(assignment left: [(instance_variable) (class_variable) (global_variable) (call) (element_reference)] @written)
(operator_assignment left: [(instance_variable) (class_variable) (global_variable) (call) (element_reference)] @written)

(call) @call

[(_variable/identifier) (constant)] @name
(block_parameters (identifier) @bound)

[(assignment) (operator_assignment) (yield)] @effect
