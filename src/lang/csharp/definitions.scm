[
  (method_declaration)
  (constructor_declaration)
  (destructor_declaration)
  (operator_declaration)
  (conversion_operator_declaration)
  (indexer_declaration)
  (property_declaration)
  (local_function_statement)
] @function

[
  (class_declaration)
  (struct_declaration)
  (record_declaration)
  (interface_declaration)
  (enum_declaration)
  (namespace_declaration)
  (file_scoped_namespace_declaration)
] @class

[
  (using_directive)
  (variable_declarator)
  (property_declaration)
  (enum_member_declaration)
  (delegate_declaration)
  (foreach_statement)
  (declaration_expression)
  (declaration_pattern)
  (catch_declaration)
  (lambda_expression)
] @binding

[
  (invocation_expression)
  (object_creation_expression)
  (implicit_object_creation_expression)
  (constructor_initializer)
] @call
(invocation_expression function: (member_access_expression)) @route

[(member_access_expression) (member_binding_expression) (lvalue_expression/identifier)] @access

(argument [(identifier) (member_access_expression)] @reference .)
(assignment_expression right: [(identifier) (member_access_expression)] @reference)

[(binary_expression) (element_access_expression)] @operator
