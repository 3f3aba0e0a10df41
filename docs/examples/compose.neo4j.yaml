# A Neo4j server for Keep Coding's memory, reachable from this machine only.
#
#   export KEEP_CODING_MEMORY_NEO4J_PASSWORD=...   # at least 8 characters
#   docker compose -f compose.neo4j.yaml up -d
#   export KEEP_CODING_MEMORY_URL=bolt://localhost:7687
services:
  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${KEEP_CODING_MEMORY_NEO4J_PASSWORD:?Choose a password}
      NEO4J_dbms_usage__report_enabled: "false"
    ports:
      - 127.0.0.1:7687:7687 # Bolt
      - 127.0.0.1:7474:7474 # Neo4j Browser
    volumes:
      - memory:/data
    restart: unless-stopped

volumes:
  memory:
