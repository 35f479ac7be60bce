package dev.gfxkiln.server.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.BDDAssertions.then;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import dev.gfxkiln.api.access.AuditEntry;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.testing.Prerequisites;
import dev.gfxkiln.testing.Service;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Real Chromium on the real service. Every test also fails on a script's error, a breach of the policy, or a request to another host. */
abstract class InABrowser {
    static final String MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>";
    private static final double PATIENCE_MILLIS = 180_000;

    private static Playwright playwright;
    private static Browser browser;

    final Service service = Service.shared();
    private final List<String> faults = new ArrayList<>();
    BrowserContext context;
    Page page;

    @TempDir
    Path folder;

    @BeforeAll
    static void launch() {
        Path chromium = Prerequisites.program("chromium");
        playwright = Playwright.create(
                new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
        browser = playwright.chromium().launch(new BrowserType.LaunchOptions().setExecutablePath(chromium));
        PlaywrightAssertions.setDefaultAssertionTimeout(PATIENCE_MILLIS);
    }

    @AfterAll
    static void quit() {
        if (playwright != null) {
            playwright.close();
        }
    }

    @BeforeEach
    void signInByLink() {
        context = browser.newContext(new Browser.NewContextOptions().setColorScheme(ColorScheme.LIGHT));
        context.setDefaultTimeout(PATIENCE_MILLIS);
        page = context.newPage();
        page.onPageError(faults::add);
        page.onConsoleMessage(message -> {
            if (message.text().contains("Content Security Policy")) {
                faults.add(message.text());
            }
        });
        page.onResponse(response -> {
            if (!response.url().startsWith(service.url()) || response.status() == 404 || response.status() >= 500) {
                faults.add(response.status() + " " + response.url());
            }
        });
        page.navigate(service.cli().run("dashboard", "--login").exits(0).out().strip());
        assertThat(page.locator("h1")).hasText("Overview");
    }

    @AfterEach
    void nothingWentWrongInTheBrowser() {
        context.close();
        then(faults).isEmpty();
    }

    Build build(String source, int exit, String... options) throws IOException {
        return Matmuls.build(service.cli().in(folder), source, exit, options);
    }

    void open(String path) {
        page.navigate(service.url() + "/dashboard" + path);
    }

    Locator link(String name) {
        return page.getByRole(
                AriaRole.LINK, new Page.GetByRoleOptions().setName(name).setExact(true));
    }

    /** Waits for the page's scripts too, without which a button does nothing. */
    Locator button(String name) {
        Locator button = page.getByRole(
                AriaRole.BUTTON, new Page.GetByRoleOptions().setName(name).setExact(true));
        button.waitFor();
        page.waitForLoadState();
        return button;
    }

    List<String> audit() {
        return service.api().getPage("/audit", AuditEntry.class).items().stream()
                .map(entry -> entry.action() + " " + entry.subject())
                .toList();
    }

    void execute(String statement, Object... parameters) throws SQLException {
        try (Connection database = service.database();
                PreparedStatement prepared = database.prepareStatement(statement)) {
            for (int i = 0; i < parameters.length; i++) {
                prepared.setObject(i + 1, parameters[i]);
            }
            prepared.execute();
        }
    }
}
