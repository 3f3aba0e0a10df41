(function_definition) @definition.function
(class_definition) @definition.class
(module (expression_statement (assignment left: (identifier)) @definition.variable))
(module (assignment left: (identifier)) @definition.variable)
(type_alias_statement) @definition.type

[(import_statement) (import_from_statement)] @import @unread
(call
  function: [(identifier) @_loader (attribute attribute: (identifier) @_loader)]
  arguments: (argument_list) @import
  (#any-of? @_loader "import_module" "__import__" "importorskip" "run_module"))
(assignment left: (identifier) @_plugins right: (_) @import (#eq? @_plugins "pytest_plugins"))
((assignment left: (identifier) @_exports) @unread (#eq? @_exports "__all__"))

(class_definition superclasses: (argument_list) @bases)
(identifier) @name
(string_content) @string
