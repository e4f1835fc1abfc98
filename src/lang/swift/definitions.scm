[
  (function_declaration)
  (protocol_function_declaration)
  (init_declaration)
  (deinit_declaration)
  (subscript_declaration)
  (property_declaration computed_value: (_))
] @function

[(class_declaration) (protocol_declaration)] @class

[
  (import_declaration)
  (property_declaration !computed_value)
  (protocol_property_declaration)
  (typealias_declaration)
  (enum_entry)
  (if_statement)
  (guard_statement)
  (while_statement)
  (for_statement)
  (switch_entry)
  (lambda_literal)
] @binding

[(call_expression) (constructor_expression)] @call
[(additive_expression) (multiplicative_expression) (comparison_expression) (equality_expression)] @operator
(selector_expression) @hint

(navigation_expression) @access
(navigation_expression target: (simple_identifier) @access)
(value_argument value: (simple_identifier) @access)
(control_transfer_statement result: (simple_identifier) @access)
(if_statement condition: (simple_identifier) @access)
(guard_statement condition: (simple_identifier) @access)

(value_argument value: [(simple_identifier) (navigation_expression)] @reference)
