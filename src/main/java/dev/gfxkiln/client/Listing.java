package dev.gfxkiln.client;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.Page;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads a paged listing. */
public final class Listing {
    private static final int PAGE = 100;

    private Listing() {}

    /** Up to {@code limit} items of the route. A filter whose value is empty is left out. */
    public static <T> List<T> of(ApiClient api, String path, Map<String, String> filters, Class<T> type, int limit) {
        String query = filters.entrySet().stream()
                .filter(filter -> !filter.getValue().isEmpty())
                .map(filter -> "&" + filter.getKey() + "=" + ApiClient.encode(filter.getValue()))
                .collect(joining("", path + "?limit=" + Math.min(limit, PAGE), ""));
        Page<T> page = api.getPage(query, type);
        List<T> items = new ArrayList<>(page.items());
        while (page.next() != null && items.size() < limit) {
            page = api.getPage(query + "&cursor=" + ApiClient.encode(page.next()), type);
            items.addAll(page.items());
        }
        return items.subList(0, Math.min(limit, items.size()));
    }
}
