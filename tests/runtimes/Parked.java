import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Parks a thread in each kind of frame, says so, and ends when the file "gate" appears. With
 * -Xbatch, a method has been compiled by the time that its warm-up is over.
 */
public class Parked {
    static final int WARM = 20000;
    static final Object monitor = new Object();
    static final ReentrantLock lock = new ReentrantLock();
    static final java.util.List<Thread> threads = new java.util.ArrayList<>();
    static final Thread nobody = new Thread();
    static volatile int sink;

    interface Body {
        void run() throws Throwable;
    }

    static class Shape {
        int sides() {
            return 3;
        }
    }

    static class Square extends Shape {
        int sides() {
            return 4;
        }
    }

    static class Slow {
        static {
            rest(Long.MAX_VALUE);
        }
    }

    /** Has no branch that a warm-up leaves untaken, so compiled code stays in use. */
    static void rest(long nanos) {
        Thread[] excused = { Thread.currentThread(), nobody };

        LockSupport.unpark(excused[(int)(nanos >> 50) & 1]);
        LockSupport.parkNanos(nanos);
    }

    static long restAfter(int round, int last) {
        return 1 + round / last * (1L << 50);
    }

    static void inner(long nanos) {
        sink++;
        rest(nanos);
    }

    static void middle(long nanos) {
        inner(nanos);
    }

    static void optimized(long nanos) {
        middle(nanos);
        sink--;
    }

    static void quick(long nanos) {
        middle(nanos);
    }

    static void looping() {
        for (int round = 0;; round++)
            middle(restAfter(round, 6 * WARM));
    }

    static void doomed(Shape shape, long nanos) {
        sink = shape.sides();
        middle(nanos);
        sink = shape.sides();
    }

    static void recurse(int depth) throws InterruptedException {
        if (depth > 0)
            recurse(depth - 1);
        else
            Thread.sleep(1000000);
    }

    public static void reflected() {
        rest(Long.MAX_VALUE);
    }

    /** It has been off its carrier once, and then stays on it because of the monitor. */
    static void pinned() {
        Thread.yield();
        synchronized (Body.class) {
            rest(Long.MAX_VALUE);
        }
    }

    static void startVirtual() throws ReflectiveOperationException {
        if (Runtime.version().feature() >= 21) {
            threads.add((Thread)Thread.class.getMethod("startVirtualThread", Runnable.class)
                                .invoke(null, (Runnable)Parked::pinned));
        }
    }

    static void start(String name, Body body) {
        Thread thread = new Thread(() -> {
            try {
                body.run();
            } catch (Throwable error) {
                throw new AssertionError(error);
            }
        }, name);

        thread.setDaemon(true);
        thread.start();
        threads.add(thread);
    }

    static void startAll() {
        start("p-interpreted", () -> recurse(3));
        start("p-optimized", () -> {
            for (int round = 0;; round++)
                optimized(restAfter(round, WARM));
        });
        start("p-quick", () -> {
            for (int round = 0;; round++)
                quick(restAfter(round, 1000));
        });
        start("p-looping", Parked::looping);
        start("p-deoptimized", () -> {
            for (int round = 0;; round++)
                doomed(new Shape(), restAfter(round, WARM));
        });
        start("p-reflection", () -> Parked.class.getMethod("reflected").invoke(null));
        start("p-initializer", () -> Class.forName("Parked$Slow"));
        start("p-handle", () -> {
            MethodHandles.lookup()
                    .findStatic(Parked.class, "reflected", MethodType.methodType(void.class))
                    .invokeExact();
        });
        start("p-monitor", () -> {
            synchronized (monitor) {
                sink++;
    }
});
start("p-lock", lock::lock);
        start("p-with-a-name-longer-than-the-kernel-keeps", () -> {
            synchronized (Shape.class) {
                Shape.class.wait();
        }
        });
        }

        /** One that is warming up parks too, but not for long. */
        static void awaitParked() throws InterruptedException {
            for (int calm = 0; calm < 5; calm++) {
                int before = sink;

                Thread.sleep(10);
                for (Thread thread : threads) {
                    if (thread.getState() == Thread.State.RUNNABLE || sink != before)
                        calm = 0;
                }
            }
        }

        public static void main(String[] args) throws Exception {
            lock.lock();
            synchronized (monitor) {
                startAll();
                startVirtual();
                awaitParked();
                // The first subclass voids the code that had relied on there being none.
                Class.forName("Parked$Square");
                System.out.println("ready");
                while (!new java.io.File("gate").exists())
                    Thread.sleep(20);
                Runtime.getRuntime().halt(0);
            }
        }
        }
