; Read after javascript.scm.
(abstract_class_declaration) @definition.class
(interface_declaration) @definition.interface
(type_alias_declaration) @definition.type
(enum_declaration) @definition.enum
(function_signature) @definition.function
(class_body (public_field_definition value: (arrow_function)) @definition.function)
(internal_module) @definition.module

(import_require_clause) @import @unread

(extends_type_clause) @bases
(type_identifier) @name
