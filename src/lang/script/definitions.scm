[
  (function_declaration)
  (generator_function_declaration)
  (function_expression)
  (generator_function)
  (arrow_function)
  (method_definition)
  (abstract_method_signature)
] @function
(interface_body (method_signature) @function)

[(class_declaration) (abstract_class_declaration) (class) (interface_declaration) (enum_declaration) (object)] @class

[
  (variable_declarator)
  (assignment_expression)
  (for_in_statement)
  (catch_clause)
  (public_field_definition)
  (type_alias_declaration)
  (internal_module)
  (import_statement)
  (export_statement)
  (function_expression)
  (arrow_function)
  (method_definition)
] @binding
(interface_body (property_signature) @binding)
(enum_body [(property_identifier) (enum_assignment)] @binding)

(call_expression) @call
(new_expression constructor: (_) @call)
(decorator [(identifier) (member_expression)] @call)

(member_expression) @access

(arguments [(identifier) (member_expression)] @reference)
(pair value: [(identifier) (member_expression)] @reference)
(array [(identifier) (member_expression)] @reference)
(object (shorthand_property_identifier) @reference)

(return_statement (_) @returned)
(arrow_function body: (expression) @returned)

(call_expression function: (member_expression)) @route
[(export_statement) (assignment_expression)] @export
