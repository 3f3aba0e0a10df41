[(function_declaration) (generator_function_declaration)] @definition.function
(class_declaration) @definition.class
(class_body (method_definition) @definition.function)
(variable_declarator name: (identifier) value: [(arrow_function) (function_expression)]) @definition.function
(program [
  (lexical_declaration (variable_declarator name: (identifier)) @definition.variable)
  (variable_declaration (variable_declarator name: (identifier)) @definition.variable)])
(export_statement (lexical_declaration (variable_declarator name: (identifier)) @definition.variable))
(program (expression_statement
  (assignment_expression left: (member_expression) right: [(arrow_function) (function_expression)])
  @definition.function))

; What is defined in a callback is nobody else's to use.
[(arrow_function) (function_expression)] @local

[(import_statement source: (string)) (export_statement source: (string))] @import @unread
(call_expression function: (import) arguments: (arguments) @import)
(call_expression function: (identifier) @_loader arguments: (arguments) @import (#eq? @_loader "require"))
(call_expression
  function: (member_expression object: (identifier) @_owner property: (property_identifier) @_member)
  arguments: (arguments) @import
  (#any-of? @_owner "jest" "vi" "require")
  (#any-of? @_member "mock" "doMock" "requireActual" "importActual" "resolve"))
(call_expression
  function: (member_expression) @_pattern
  (#match? @_pattern "^(require\\s*[.]context|\\(?import[.]meta( as any\\))?\\s*[.](glob\\w*|webpackContext))$")) @import
(new_expression
  constructor: (identifier) @_url arguments: (arguments) @import
  (#eq? @_url "URL") (#match? @import "[.][cm]?[jt]sx?.,\\s*import[.]meta[.]url"))
(variable_declarator
  value: (call_expression function: (identifier) @_required)
  (#eq? @_required "require")) @unread

(class_heritage) @bases
[(identifier) (property_identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @name
(string_fragment) @string
