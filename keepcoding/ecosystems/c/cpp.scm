; Read after c.scm.
(class_specifier name: (_) body: (_)) @definition.class
(alias_declaration) @definition.type
(declaration declarator: (reference_declarator (function_declarator))) @definition.declaration
(field_declaration declarator: [
  (function_declarator)
  (pointer_declarator declarator: (function_declarator))
  (reference_declarator (function_declarator))
]) @definition.declaration
(namespace_definition name: (_)) @scope.namespace
(lambda_expression) @local

(base_class_clause) @bases
(namespace_identifier) @name
