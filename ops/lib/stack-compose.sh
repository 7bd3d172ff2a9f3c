# shellcheck shell=bash
# ops/stack's servers as containers, in a Compose project named after $STACK.

compose() {
    KAFKA_VERSION=$KAFKA_VERSION KAFKA_CLUSTER_ID=$KAFKA_CLUSTER_ID KAFKA_PORT=$KAFKA_PORT REDIS_PORT=$REDIS_PORT \
        docker compose --file "$ROOT/ops/compose.yaml" \
        --project-name "sleet-$(sha256sum <<<"$STACK" | cut -c1-12)" "$@"
}

is_running() {
    [[ -n $(compose ps --quiet --status running "$1") ]]
}

start_server() {
    compose up --detach "$1" >&2
}

server_log() {
    compose logs --tail 30 "$1"
}

end_server() {
    if [[ $2 == KILL ]]; then
        compose kill "$1" >&2
    else
        compose stop --timeout 60 "$1" >&2
    fi
}

remove_servers() {
    compose down --volumes --timeout 0 >&2
}
