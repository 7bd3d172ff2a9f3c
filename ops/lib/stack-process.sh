# shellcheck shell=bash
# ops/stack's servers as plain processes. Each has $STACK/NAME.pid, NAME.log and a data directory NAME/.

KAFKA_JARS=$CACHE/kafka-$KAFKA_VERSION

# Prints the server's pid if it lives. Pids are reused, so the process must also be in our data directory.
running_pid() {
    local pid
    [[ -s $STACK/$1.pid ]] && pid=$(<"$STACK/$1.pid") && [[ /proc/$pid/cwd -ef $STACK/$1 ]] && echo "$pid"
}

is_running() {
    running_pid "$1" >/dev/null
}

# The server leaves our session and our lock, so it outlives this script and holds up no later one.
launch() {
    local name=$1
    mkdir -p "$STACK/$name"
    pushd "$STACK/$name" >/dev/null || return
    setsid "${@:2}" </dev/null >>"$STACK/$name.log" 2>&1 9>&- &
    echo $! >"$STACK/$name.pid"
    popd >/dev/null || return
}

fetch_kafka() {
    mkdir -p "$CACHE"
    (
        flock 8
        [[ -d $KAFKA_JARS ]] && exit
        need_command mvn maven
        say "fetching Apache Kafka $KAFKA_VERSION into $KAFKA_JARS"
        rm -rf "$KAFKA_JARS.part"
        mvn --batch-mode --quiet --file "$ROOT/ops/lib/kafka-pom.xml" -Dkafka.version="$KAFKA_VERSION" \
            org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies \
            -DincludeScope=runtime -DoutputDirectory="$KAFKA_JARS.part" >&2
        mv "$KAFKA_JARS.part" "$KAFKA_JARS"
    ) 8>"$CACHE/kafka.lock"
}

need_java() {
    local major
    major=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/.*java.specification.version = //p') || true
    [[ $major =~ ^[0-9]+$ ]] && ((major >= 17)) && return
    need_packages default-jre-headless
    java -version 2>&1 | grep -Eq 'version "(1[7-9]|[2-9][0-9])' ||
        die "Apache Kafka needs Java 17 or later first on the path"
}

start_kafka() {
    need_java
    fetch_kafka
    local config=$STACK/kafka.properties
    local java=(java -cp "$KAFKA_JARS/*" -Xmx1G -Dorg.slf4j.simpleLogger.showDateTime=true
        -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS)
    local listeners=PLAINTEXT://127.0.0.1:$KAFKA_PORT protocols=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
    local advertised=$listeners port=$RELAYED_PORT relay listener
    for relay in $RELAYS; do
        listeners+=,RELAY$relay://127.0.0.1:$((port++))
        advertised+=,RELAY$relay://127.0.0.1:$relay
        protocols+=,RELAY$relay:PLAINTEXT
    done
    for listener in ${SLEET_STACK_LISTENERS:-}; do
        listeners+=,$listener
        advertised+=,$listener
        protocols+=,${listener%%:*}:${listener%%:*}
    done
    cat "$ROOT/ops/lib/broker.properties" "${SLEET_STACK_PROPERTIES:-/dev/null}" - >"$config" <<END
controller.quorum.voters=1@127.0.0.1:$CONTROLLER_PORT
listeners=$listeners,CONTROLLER://127.0.0.1:$CONTROLLER_PORT
advertised.listeners=$advertised
listener.security.protocol.map=$protocols
log.dirs=$STACK/kafka/data
END
    if [[ ! -e $STACK/kafka/data/meta.properties ]]; then
        "${java[@]}" -XX:TieredStopAtLevel=1 kafka.tools.StorageTool format --cluster-id "$KAFKA_CLUSTER_ID" \
            --config "$config" >>"$STACK/kafka.log" 2>&1 || fail_with_log kafka "could not format its storage"
    fi
    launch kafka "${java[@]}" kafka.Kafka "$config"
}

start_redis() {
    need_command redis-server redis-server
    launch redis redis-server --bind 127.0.0.1 --port "$REDIS_PORT" --dir "$STACK/redis" \
        --appendonly yes --appendfsync everysec --maxmemory-policy noeviction --rdbcompression no
}

start_server() {
    is_running "$1" || "start_$1"
}

server_log() {
    tail -n 30 "$STACK/$1.log"
}

# end_server NAME SIGNAL: returns once the process has let go of its ports.
end_server() {
    local pid deadline=$((SECONDS + 60))
    pid=$(running_pid "$1") || return 0
    kill -s "$2" "$pid"
    kill -s CONT "$pid" 2>/dev/null || true # A frozen server cannot act on SIGTERM.
    while is_running "$1" || has_threads "$pid"; do
        ((SECONDS < deadline)) || die "$1 (pid $pid) did not exit"
        sleep 0.05
    done
    rm -f "$STACK/$1.pid"
}

# A dying process keeps its sockets until its last thread has gone.
has_threads() {
    local threads=("/proc/$1/task"/*)
    ((${#threads[@]} > 1))
}

remove_servers() {
    end_server kafka KILL
    end_server redis KILL
}
