"""Each module covers one topic. A page is a function that returns JSON, which its template then renders."""
