"""One module a topic. A page is a function from a visit to JSON, which its template then draws."""
