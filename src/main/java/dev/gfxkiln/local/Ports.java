package dev.gfxkiln.local;

import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Where the local service listens, on loopback. */
public record Ports(int server, int postgres, int s3, int kafka, int kafkaController) {
    public static final String HOST = "127.0.0.1";
    static final Ports NONE = new Ports(0, 0, 0, 0, 0);

    // Below the kernel's range for outgoing connections, one of which could take a port while its server restarts.
    private static final int FIRST = 20_000;
    private static final int LAST = 32_767;

    /** A port stays free until its server has started, and must not go to another meanwhile. */
    private static final Set<Integer> GIVEN = ConcurrentHashMap.newKeySet();

    /** These ports where they are still free, so that bookmarks keep working, and free ones in place of the rest. */
    Ports orFreeOnes() {
        List<Integer> chosen = new ArrayList<>();
        for (int port : List.of(server, postgres, s3, kafka, kafkaController)) {
            while (port == 0 || chosen.contains(port) || !isFree(port)) {
                port = free();
            }
            chosen.add(port);
        }
        return new Ports(chosen.get(0), chosen.get(1), chosen.get(2), chosen.get(3), chosen.get(4));
    }

    public static int free() {
        return new Random()
                .ints(1000, FIRST, LAST)
                .filter(port -> isFree(port) && GIVEN.add(port))
                .findFirst()
                .orElseThrow(() -> Failure.unavailable("Cannot listen on " + HOST + " at any port from " + FIRST
                        + " to " + LAST + ". Check that the loopback interface is up."));
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(address(port));
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    public static boolean isListening(int port) {
        try (Socket socket = new Socket()) {
            socket.connect(address(port), 1000);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private static InetSocketAddress address(int port) throws IOException {
        return new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port);
    }
}
