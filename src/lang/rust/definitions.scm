[(function_item) (macro_definition)] @function
(trait_item body: (declaration_list (function_signature_item) @function))

[(struct_item) (union_item) (enum_item) (trait_item) (impl_item) (mod_item body: (_))] @class

[
  (use_declaration)
  (extern_crate_declaration)
  (mod_item !body)
  (type_item)
  (associated_type)
  (const_item)
  (static_item)
  (enum_variant)
  (let_declaration)
  (let_condition)
  (for_expression)
  (match_arm)
  (closure_expression)
] @binding
(struct_item body: (ordered_field_declaration_list) @binding)
(struct_item body: (field_declaration_list (field_declaration) @binding))
(union_item body: (field_declaration_list (field_declaration) @binding))
(foreign_mod_item body: (declaration_list (function_signature_item) @binding))

(call_expression) @call
(macro_invocation) @macro
[(binary_expression) (compound_assignment_expr) (index_expression)] @operator
((call_expression function: (field_expression field: (_) @_name)) @route (#eq? @_name "to"))

(arguments [(identifier) (scoped_identifier)] @reference)
(field_initializer value: [(identifier) (scoped_identifier)] @reference)
(array_expression [(identifier) (scoped_identifier)] @reference)
(tuple_expression [(identifier) (scoped_identifier)] @reference)
(match_arm value: [(identifier) (scoped_identifier)] @reference)
(block [(identifier) (scoped_identifier)] @reference .)

; What these macros are given is not run.
((macro_invocation macro: (_) @_name (token_tree) @embedded)
  (#not-match? @_name "(quote|quote_spanned|stringify|cfg|concat|env|include_str|include_bytes)$"))
(macro_rule right: (token_tree) @embedded)
