[(function_definition) (method_definition)] @function
(protocol_declaration (method_declaration) @function)
(qualified_protocol_interface_declaration (method_declaration) @function)

[(class_interface) (class_implementation) (protocol_declaration)] @class

[(preproc_include) (declaration) (struct_declaration) (for_statement) (block_literal) (type_definition)] @binding

[(call_expression) (message_expression)] @call
(selector_expression) @hint

(field_expression operator: ".") @access
(argument_list (identifier) @reference)
