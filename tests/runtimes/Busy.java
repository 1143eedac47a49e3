/** Keeps a CPU busy with short calls of many kinds. The name of each method is the way to it. */
public class Busy {
    interface Step {
        int a_b_take(int value);
    }

    static class Add implements Step {
        public int a_b_take(int value) {
            return value + 1;
        }
    }

    static class Multiply implements Step {
        public int a_b_take(int value) {
            return value * 3;
        }
    }

    static class Flip implements Step {
        public int a_b_take(int value) {
            return value ^ 5;
        }
    }

    static final Step[] steps = { new Add(), new Multiply(), new Flip() };
    static final Object[] from = new Object[200], to = new Object[200];
    static int sink;

    static void a_b() {
        for (Step step : steps)
            sink = step.a_b_take(sink);
    }

    static synchronized void a_c_d() {
        System.arraycopy(from, 0, to, 0, from.length);
    }

    static void a_c() {
        a_c_d();
        from[sink & 127] = new int[8];
    }

    static long a_e() {
        return System.nanoTime();
    }

    static long a() {
        a_b();
        a_c();
        return a_e();
    }

    public static void main(String[] args) {
        long end = System.nanoTime() + 400000000;

        while (a() < end)
            continue;
    }
}
