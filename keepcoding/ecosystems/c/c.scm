(function_definition) @definition.function
(declaration declarator: [
  (function_declarator)
  (pointer_declarator declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))])
]) @definition.declaration
(declaration (storage_class_specifier) @_storage (#eq? @_storage "extern")) @definition.declaration
(declaration) @definition.variable
[(struct_specifier name: (_) body: (_)) (union_specifier name: (_) body: (_))] @definition.struct
(enum_specifier name: (_) body: (_)) @definition.enum
(type_definition) @definition.type
[(preproc_def value: (_)) (preproc_function_def)] @definition.macro

(preproc_include) @import

[(identifier) (type_identifier) (field_identifier)] @name
(preproc_arg) @text
