package dev.gfxkiln.server.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.BDDAssertions.then;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.triage.BisectRequest;
import dev.gfxkiln.api.work.WorkerOffer;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** Finding one's way through the pages. */
class DashboardIT extends InABrowser {
    @Test
    void fromAFailedCompileToItsGroupItsReproducerAndItsBisection() throws Exception {
        Build build = build(Matmuls.SOURCE, 1, "--chip", "gfx1103", "--toolchain", "3.9.0");
        page.keyboard().type("gb");
        link(build.name()).click();
        assertThat(page.locator("#diagnosis")).containsText("compiler-crash");
        assertThat(page.locator("#timeline")).containsText("failed");
        assertThat(page.locator("#flags"))
                .containsText(build.targets().get(0).origins().get(0));

        link("Its failure group").click();
        assertThat(page.locator(".reach")).containsText("gfx1103");
        try (ZipFile zip = new ZipFile(
                page.waitForDownload(() -> link("Download reproducer").click())
                        .path()
                        .toFile())) {
            then(zip.stream().map(ZipEntry::getName)).anyMatch(name -> name.endsWith("/reproduce.sh"));
        }

        page.getByLabel("Note").fill(MARKUP);
        button("Bisect").click();
        assertThat(page.locator("#toast")).hasText("The bisection has started.");
        assertThat(page.locator("#bisection tr", new Page.LocatorOptions().setHasText("3.14.0")))
                .containsText("works");
        assertThat(page.locator("#bisection")).containsText("--toolchain 3.14.0");
        // A second run that is stopped leaves the result.
        String stop =
                "/builds/" + build.id() + "/bisect/" + build.targets().get(0).id() + "/cancel";
        service.api()
                .call("POST", "/builds/" + build.id() + "/bisect", new BisectRequest(null, null, null, null, true));
        service.api().call("POST", stop, null);
        assertThat(page.locator("#bisecting")).containsText("cancelled");
        assertThat(page.locator("#bisection")).containsText("--toolchain 3.14.0");

        // The page has changed several times under the note, which is still being typed.
        button("Mark fixed").click();
        assertThat(page.locator("#note")).containsText(MARKUP);
        assertThat(page.locator("h1")).containsText("fixed");

        link(build.name()).click();
        button("Force retry").click();
        open("/failures?chip=gfx1103&toolchain=3.9.0&owner=compiler&since=1h");
        assertThat(page.locator("#group-" + build.targets().get(0).diagnosis().signature() + " .badge"))
                .hasText("open");
        open("/failures/" + build.targets().get(0).diagnosis().signature());
        assertThat(page.locator("#bisection")).containsText("--toolchain 3.14.0");
        assertThat(page.locator("#history")).containsText("It came back.");
        page.goBack();
        page.getByLabel("Owner").selectOption("capacity");
        button("Filter").click();
        assertThat(page.locator("main")).containsText("No failure group matches");

        open("/targets/" + build.targets().get(0).id() + "/bug-report");
        assertThat(page.locator("main")).containsText("Steps to reproduce");
        then(audit())
                .contains(
                        "failure.fixed " + build.targets().get(0).diagnosis().signature(), "build.retry " + build.id());
    }

    @Test
    void aHeldTargetSaysWhyAndItsCellsCommandFetchesIt() throws Exception {
        Build build = build(Matmuls.SOURCE, 0, "--chip", "gfx1151,cpu");
        page.reload();
        assertThat(page.locator(".chart canvas")).hasCount(4);
        page.locator("#held").getByText("gfx1151").click();
        link(build.name()).click();
        assertThat(page.locator("#waiting")).containsText("a worker with a gfx1151 device");
        assertThat(page.locator("#kernels")).containsText("VGPR spills");
        assertThat(page.locator("#kernels tbody")).containsText("matmul");
        page.locator(".targets").getByText("cpu").click();
        assertThat(page.locator("#evidence")).containsText("passed");

        open("/models");
        page.keyboard().type("/" + build.name() + "\n");
        assertThat(page.locator(".matrix tbody tr")).hasCount(1);
        page.locator("button.cell.inspected").click();
        String[] command =
                page.locator(":popover-open .command code").innerText().split(" ");
        then(command[0]).isEqualTo("GFXKILN_URL=" + service.url());
        service.cli()
                .in(folder)
                .run(Arrays.copyOfRange(command, 2, command.length))
                .exits(0);
        then(folder.resolve(build.name())).isDirectoryContaining("glob:**.vmfb");

        page.locator(":popover-open").getByText("Open its build").click();
        page.onDialog(dialog -> dialog.accept());
        button("Cancel").click();
        assertThat(page.locator("#waiting")).containsText("its build was cancelled");

        button("Retry").click();
        assertThat(page.locator("#waiting")).containsText("a worker with a gfx1151 device");
    }

    @Test
    void markupStaysTextAndAHugeLogIsLiveAndPaged() throws Exception {
        Build build = build(
                "func.func @main() { " + MARKUP + " } // " + UUID.randomUUID(),
                1,
                "--chip",
                "gfx1100",
                "--label",
                "note=" + MARKUP);
        long target = build.targets().get(0).id();
        // The API refuses such a name, so only the database can show what the pages would do with one.
        execute("UPDATE build SET name = ? WHERE id = ?", MARKUP, build.id());
        open("/builds/" + build.id());
        for (String place : List.of("h1", ".heading .tag", "#diagnosis pre", "#log pre")) {
            assertThat(page.locator(place)).containsText(MARKUP);
        }
        assertThat(page.locator("main img, main script")).hasCount(0);
        execute("UPDATE build SET name = ? WHERE id = ?", build.name(), build.id());

        // A worker sends at most 2 MB a try, so the rest is put where it would have gone.
        String append = "INSERT INTO task_log (task_id, bytes) SELECT task_id, convert_to(repeat(?, ?), 'UTF8') FROM"
                + " task_wait, generate_series(1, ?) WHERE waiter = ? AND role = 'compile'";
        execute(append, "é" + "x".repeat(97) + "\n", 20_000, 50, target);
        execute(append, "the last line " + MARKUP + "\n", 1, 1, target);
        assertThat(page.locator("#log pre")).containsText("the last line " + MARKUP);
        assertThat(page.locator("main img, main script")).hasCount(0);
        then(page.content().length()).isLessThan(100_000);

        link("Browse").click();
        link("Earlier").click();
        assertThat(link("Later")).isVisible();
        then(page.locator("#log pre").textContent().lines()).containsOnly("é" + "x".repeat(97));
        link("Start").click();
        assertThat(page.locator("#log pre")).containsText("func.func @main");

        // Together these are more than the server's heap.
        Visitor visitor = Visitor.signedIn(service.adminToken());
        List<InputStream> downloads = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            downloads.add(visitor.download(
                    "/dashboard/targets/" + target + "/log.txt", HttpResponse.BodyHandlers.ofInputStream()));
        }
        for (InputStream download : downloads) {
            try (download) {
                then(download.transferTo(OutputStream.nullOutputStream())).isGreaterThan(100_000_000);
            }
        }
        execute("DELETE FROM task_log WHERE task_id IN (SELECT task_id FROM task_wait WHERE waiter = ?)", target);
    }

    @Test
    void anAdminDrainsAndQuarantinesAndAReaderHasNoButtonsUntilTheTokenIsRevoked() throws Exception {
        String name = "0-" + UUID.randomUUID();
        Device standIn = new Device(
                "card 0&x",
                "hip",
                "gfx1010",
                MARKUP,
                1L << 33,
                "6.4",
                Device.Kind.STAND_IN,
                Diagnosis.of("no-device", Owner.NODE, "It is gone.", "Look."));
        service.api()
                .call(
                        "PUT",
                        "/workers/" + name + "/offer",
                        new WorkerOffer(0, List.of(), 0, true, "linux", false, List.of(standIn)));
        open("/workers");
        Locator card = page.locator("#worker-" + name);
        assertThat(card).containsText(MARKUP);
        card.getByText("Why it failed").click();
        card.getByLabel("Reason").fill(MARKUP);
        for (String action : List.of("Drain", "Quarantine", "Release", "Resume")) {
            card.getByRole(AriaRole.BUTTON, new Locator.GetByRoleOptions().setName(action))
                    .click();
        }
        assertThat(card.getByRole(AriaRole.BUTTON)).hasText(new String[] {"Drain", "Quarantine", "Self-test"});
        assertThat(card.getByText("It is gone.")).isVisible();
        then(audit())
                .contains(
                        "worker.drain " + name,
                        "worker.resume " + name,
                        "device.quarantine " + name + "/card 0&x",
                        "device.release " + name + "/card 0&x");
        execute("DELETE FROM worker WHERE name = ?", name);
        link("Audit").click();
        assertThat(page.locator("tr", new Page.LocatorOptions().setHasText("worker.drain"))
                        .first())
                .containsText(MARKUP);

        button("Sign out").click();
        assertThat(page.locator("h1")).hasText("Sign in");
        Build failed = build("not a model", 1, "--chip", "gfx1100");
        Token reader = Visitor.newToken(Role.READ);
        open("/builds/" + failed.id());
        page.getByLabel("Token").fill(reader.secret());
        page.keyboard().press("Enter");
        assertThat(page.locator("h1")).containsText(failed.name());
        for (String path : List.of("/builds/" + failed.id(), "/workers")) {
            open(path);
            assertThat(page.locator("main .card").first()).isVisible();
            assertThat(page.locator("main [hx-post]")).hasCount(0);
        }
        service.api().call("DELETE", "/tokens/" + reader.name(), null);
        assertThat(page.locator("h1")).hasText("Sign in");
    }

    @Test
    void theKeyboardSwitchesTheThemeWhichLastsAndWalksTheRows() {
        page.keyboard().press("t");
        page.keyboard().type("gw");
        assertThat(page.locator("h1")).hasText("Workers");
        page.waitForLoadState();
        assertThat(page.locator("html")).hasCSS("color-scheme", "dark");
        page.keyboard().press("j");
        assertThat(page.locator("[data-row]").first()).isFocused();
        page.keyboard().press("?");
        assertThat(page.locator("#keys")).isVisible();
    }
}
