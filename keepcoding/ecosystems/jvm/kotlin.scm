[(class_declaration) (object_declaration)] @definition.class
(function_declaration) @definition.function
[(lambda_literal) (object_literal) (anonymous_function) (anonymous_initializer)] @local

; Imports stay readable, because one may name a member of a class or give it another name.
(package_header (identifier) @unread)

(function_declaration (modifiers (annotation) @test (#match? @test "^@([\\w.]*[.])?((Parameterized|Repeated)?Test|TestFactory|TestTemplate)\\b")))

(delegation_specifier) @bases
[(simple_identifier) (type_identifier) (interpolated_identifier)] @name
(string_content) @string
