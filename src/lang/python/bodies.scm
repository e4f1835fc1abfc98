[(if_statement) (elif_clause)] @if
[(for_statement) (while_statement)] @loop
(conditional_expression) @conditional
(case_clause) @case
(except_clause) @catch

[(return_statement) (raise_statement)] @exit

(assignment left: [(attribute) (subscript)] @written)
(augmented_assignment left: [(attribute) (subscript)] @written)

(call) @call
(expression_statement (call) @discarded)

(primary_expression/identifier) @name
(for_in_clause left: (identifier) @bound)
(for_in_clause left: (_ (identifier) @bound))
(lambda_parameters (identifier) @bound)

[(assignment) (augmented_assignment) (named_expression) (yield) (await)] @effect
