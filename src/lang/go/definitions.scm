[(function_declaration) (method_declaration)] @function
(type_spec type: (interface_type (method_elem) @function))
(var_spec value: (expression_list . (func_literal) @function .))

(type_spec) @class

[
  (import_spec)
  (type_alias)
  (var_spec)
  (const_spec)
  (short_var_declaration)
  (range_clause)
  (receive_statement)
  (type_case)
  (default_case)
  (func_literal)
] @binding
(type_spec type: (struct_type (field_declaration_list (field_declaration) @binding)))
(type_spec type: (interface_type (type_elem) @binding))

(call_expression) @call
; With one argument, a generic function's call reads as a conversion.
(type_conversion_expression type: (generic_type)) @call

(argument_list [(identifier) (selector_expression)] @reference)
(keyed_element value: (literal_element [(identifier) (selector_expression)] @reference))
(return_statement (expression_list [(identifier) (selector_expression)] @reference))
(literal_value (literal_element [(identifier) (selector_expression)] @reference))
(assignment_statement right: (expression_list [(identifier) (selector_expression)] @reference))
