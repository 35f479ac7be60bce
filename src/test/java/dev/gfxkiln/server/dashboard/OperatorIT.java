package dev.gfxkiln.server.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.BDDAssertions.then;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.LoadState;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.triage.FailureGroup;
import dev.gfxkiln.api.work.WorkerStatus;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.TinyOnnx;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The dashboard's buttons, pressed as people press them. */
class OperatorIT extends InABrowser {
    @Test
    void aRejectionStandsUntilItIsLiftedAndEachActionHasItsOwnMessage() throws Exception {
        Files.write(folder.resolve("model.onnx"), TinyOnnx.powerAmongOthers("m" + UUID.randomUUID()));
        String id = service.cli()
                .in(folder)
                .run("build", "model.onnx", "--name", "m" + UUID.randomUUID(), "--chip", "cpu", "--no-repair", "--json")
                .exits(1)
                .json()
                .get("id")
                .asText();
        String signature = service.api()
                .get("/builds/" + id, Build.class)
                .targets()
                .get(0)
                .diagnosis()
                .signature();
        service.api()
                .call(
                        "PUT",
                        "/failures/" + signature + "/state",
                        new FailureGroup.Change(FailureGroup.State.FIXED, null));
        page.onDialog(dialog -> dialog.accept());
        open("/builds");
        page.getByLabel("Model or build").fill(id.substring(0, 8).toUpperCase(Locale.ROOT));
        page.keyboard().press("Enter");
        page.locator("tr:only-child#build-" + id + " a").click();
        assertThat(page.locator("h1 .badge")).hasText("rejected");
        int steps = page.locator(".timeline tr").count();

        button("Retry").click();

        assertThat(page.locator("#toast")).containsText("The rejection on cpu stands");
        page.reload();
        assertThat(page.locator(".timeline tr")).hasCount(steps);
        then(service.api().get("/failures/" + signature, FailureGroup.class).state())
                .isEqualTo(FailureGroup.State.FIXED);

        button("Lift").click();
        assertThat(page.locator("#toast")).containsText("It is lifted");
        button("Revalidate").click();
        assertThat(page.locator("#toast")).containsText("is validated again");
        page.reload();
        page.getByLabel("Reason").fill("Zeros.");
        button("Revoke").click();
        assertThat(page.locator("#toast")).containsText("is revoked");
        assertThat(page.locator("h1 .badge")).hasText("revoked");
    }

    @Test
    void aDoubleClickActsOnceAStalePageConflictsAndEachNoteKeepsItsAuthor() throws Exception {
        String signature = build("not a model " + UUID.randomUUID(), 1, "--chip", "gfx1100")
                .targets()
                .get(0)
                .diagnosis()
                .signature();
        Token colleague = Visitor.newToken(Role.BUILD);
        ApiClient theirs = new ApiClient(service.url(), colleague.secret());
        String state = "/failures/" + signature + "/state";
        theirs.call("PUT", state, new FailureGroup.Change(FailureGroup.State.OPEN, "I am on it."));
        open("/failures/" + signature);

        // The second click comes once the page shows other buttons.
        button("Acknowledge").click();
        assertThat(page.locator("#acknowledge")).hasCount(0);
        page.locator("#fix").dispatchEvent("click", Map.of("detail", 2));
        page.getByLabel("Note").fill("Thanks.");
        button("Add note").click();

        assertThat(page.locator("#history p").first()).containsText("Thanks.");
        assertThat(page.locator("h1 .badge")).hasText("acknowledged");
        assertThat(page.locator("#history p").nth(1)).containsText("admin acknowledged it");
        assertThat(page.locator("#history p").nth(2)).containsText(Pattern.compile(colleague.name() + ".*I am on it"));

        page.locator("h1").click();
        page.keyboard().press("p");
        assertThat(page.locator("#pulse")).hasText("Paused");
        page.waitForLoadState(LoadState.NETWORKIDLE);
        theirs.call("PUT", state, new FailureGroup.Change(FailureGroup.State.FIXED, "Done."));
        button("Reopen").click();
        assertThat(page.locator("#toast")).containsText(colleague.name() + " marked it fixed");
        assertThat(page.locator("h1 .badge")).hasText("fixed");
        then(theirs.get("/failures/" + signature, FailureGroup.class).noteBy()).isEqualTo(colleague.name());
    }

    @Test
    void aBuildSaysWhoDrainedItsWorkerAndADeviceIsTestedOnRequest() throws Exception {
        // A worker that an earlier test killed counts as online until its silence is noticed.
        WorkerStatus worker = await().atMost(Duration.ofMinutes(1))
                .until(
                        () -> service.api().getAll("/workers", WorkerStatus.class).stream()
                                .filter(one -> one.online() && one.offer().slots() > 0)
                                .toList(),
                        compiling -> compiling.size() == 1)
                .get(0);
        open("/workers");
        Locator card = page.locator("[id='worker-" + worker.name() + "']");
        card.locator("tr", new Locator.LocatorOptions().setHasText("local-task"))
                .getByText("Self-test")
                .click();
        assertThat(page.locator("#toast")).containsText("is tested once it is free");
        try {
            card.getByLabel("Reason").fill("a new driver");
            card.getByRole(AriaRole.BUTTON, new Locator.GetByRoleOptions().setName("Drain"))
                    .dblclick();
            assertThat(card).containsText("Drained by admin: a new driver");
            Build waiting = build(Matmuls.fresh(), 3, "--chip", "gfx1100", "--timeout", "1s");
            then(waiting.targets().get(0).waitingFor())
                    .contains("was drained by admin (a new driver)")
                    .doesNotContain("none is online");
            service.api().call("POST", "/builds/" + waiting.id() + "/cancel", null);
            open("/builds?name=" + waiting.name());
            assertThat(page.locator("tbody .badge")).hasText("cancelled");
            open("/workers");
        } finally {
            service.cli().run("fleet", "drain", worker.name(), "--resume").exits(0);
        }
        assertThat(card.locator("tr", new Locator.LocatorOptions().setHasText("local-task")))
                .containsText(Pattern.compile("passed.*(just now|ago)"));
    }

    @Test
    void aMissIsCountedAndBuiltAndALongNameLeavesEveryPageReadableOnAPhone() throws Exception {
        String name = (UUID.randomUUID() + "x".repeat(100)).replace("-", "").substring(0, 100);
        Files.writeString(folder.resolve("model.mlir"), Matmuls.SOURCE);
        Cli cli = service.cli().in(folder);
        String id = cli.run(
                        "build",
                        "model.mlir",
                        "--name",
                        name,
                        "--chip",
                        "gfx1100,gfx1151",
                        "--accept",
                        "inspected",
                        "--json")
                .exits(0)
                .json()
                .get("id")
                .asText();
        String[] fetch = {
            "fetch", name, "--chip", "gfx1101", "--runtime", "3.14.0", "--accept", "inspected", "-o", "out"
        };
        cli.run(fetch).exits(3);
        cli.run(fetch).exits(3);
        String report = cli.run("compare", name, name, "--json")
                .exits(0)
                .json()
                .get("id")
                .asText();

        page.setViewportSize(390, 800);
        for (String path : List.of(
                "",
                "/models?q=" + name,
                "/models/" + name,
                "/builds",
                "/builds/" + id,
                "/failures",
                "/workers",
                "/audit",
                "/mirrors",
                "/upgrades",
                "/upgrades/" + report,
                "/misses")) {
            open(path);
            then(page.evaluate("""
                    [...document.querySelectorAll('.bar *, main *')].filter(element => !element.closest('svg, .uplot, .unseen'))
                      .filter(element => element.getBoundingClientRect().right > 391).slice(0, 1).map(element => element.outerHTML.slice(0, 200)).join()\
                    """)).as(path).isEqualTo("");
        }

        Locator row = page.locator("tr", new Page.LocatorOptions().setHasText(name));
        assertThat(row.locator("[data-column=Fetches]")).hasText("2");
        row.getByRole(AriaRole.BUTTON).click();
        assertThat(row).hasCount(0);
        cli.run(fetch).exits(0);
    }
}
