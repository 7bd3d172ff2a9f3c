package sleet.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dslplatform.json.DslJson;
import com.dslplatform.json.JsonWriter;
import com.dslplatform.json.NumberConverter;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.ObjLongConsumer;

/** Counts words on the heap between commits, so that only one sum per word is shuffled. For one thread. */
public final class WordCounter {
    private static final ThreadLocal<JsonWriter> JSON =
            ThreadLocal.withInitial(() -> new DslJson<>(new DslJson.Settings<>()).newWriter());

    private final Map<String, long[]> counts = new HashMap<>();
    private final Progress.Counter progress = Progress.newCounter();

    public void addSentence(byte[] bytes) {
        String text = new String(bytes, UTF_8).toLowerCase(Locale.ROOT);
        int start = 0;
        for (int at = 0; at <= text.length(); at++) {
            if (at == text.length() || Character.isWhitespace(text.charAt(at))) {
                if (at > start) {
                    add(text.substring(start, at), 1);
                }
                start = at + 1;
            }
        }
        progress.increment();
    }

    public void add(String word, long count) {
        counts.computeIfAbsent(word, absent -> new long[1])[0] += count;
    }

    public void drain(ObjLongConsumer<String> out) {
        counts.forEach((word, count) -> out.accept(word, count[0]));
        counts.clear();
    }

    public static byte[] encode(String word, long total) {
        JsonWriter json = JSON.get();
        json.reset();
        json.writeAscii("{\"word\":");
        json.writeString(word);
        json.writeAscii(",\"count\":");
        NumberConverter.serialize(total, json);
        json.writeAscii("}");
        return json.toByteArray();
    }
}
