(function_declaration) @definition.function
(method_declaration) @definition.method
[(type_spec) (type_alias)] @definition.type
[(const_spec) (var_spec)] @definition.variable
(func_literal) @local

(import_spec) @import @unread

(field_declaration !name type: (_) @bases)
[(identifier) (type_identifier) (field_identifier)] @name
