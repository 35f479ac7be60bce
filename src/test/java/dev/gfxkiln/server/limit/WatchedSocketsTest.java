package dev.gfxkiln.server.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class WatchedSocketsTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final WatchedSockets sockets = new WatchedSockets("The service", bytes -> {});

    @Test
    void aHangCutsWhatIsStalledAndSparesATransferThatMoves() throws IOException {
        try (ServerSocket service = new ServerSocket(0, 10, LOOPBACK);
                Socket moving = sockets.createSocket(LOOPBACK, service.getLocalPort());
                Socket stalled = sockets.createSocket(LOOPBACK, service.getLocalPort())) {
            sockets.probeTimedOut();

            await().atMost(Duration.ofSeconds(30)).until(() -> {
                moving.getOutputStream().write(new byte[1]);
                return stalled.isClosed();
            });

            assertThat(moving.isClosed()).isFalse();
            assertThatThrownBy(() -> sockets.createSocket(LOOPBACK, service.getLocalPort()))
                    .hasMessage("The service hangs");
            sockets.probeAnswered();
            try (Socket later = sockets.createSocket(LOOPBACK, service.getLocalPort())) {
                assertThat(later.isConnected()).isTrue();
            }
        }
    }
}
