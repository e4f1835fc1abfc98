(function_definition) @function
(class_definition) @class

[
  (assignment)
  (named_expression)
  (for_statement)
  (for_in_clause)
  (as_pattern)
  (case_clause)
  (lambda_parameters)
  (import_statement)
  (import_from_statement)
] @binding

(call) @call
(decorator [(identifier) (attribute)] @call)

(attribute) @access

(argument_list [(identifier) (attribute)] @reference)
(keyword_argument value: [(identifier) (attribute)] @reference)
(pair value: [(identifier) (attribute)] @reference)
(list [(identifier) (attribute)] @reference)

(return_statement (_) @returned)

((assignment left: (identifier) @_name) @export (#eq? @_name "__all__"))
((augmented_assignment left: (identifier) @_name) @export (#eq? @_name "__all__"))
