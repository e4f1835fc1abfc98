[(method) (singleton_method)] @function
[(class name: (_)) (module name: (_))] @class

[(assignment) (operator_assignment) (block_parameters) (lambda_parameters) (for) (rescue) (call !receiver)] @binding

[(call) (identifier) (super)] @call
(call !receiver) @route

(return (argument_list (_) @returned))
(method body: (body_statement (_) @returned .))
(singleton_method body: (body_statement (_) @returned .))

[(binary) (element_reference)] @operator
