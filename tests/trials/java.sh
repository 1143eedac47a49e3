#!/bin/sh

# Usage: record_service monitor|lock|gc [OPTION...]
# A pool serves requests, and another thread does one thing now and then.
record_service() {
	cat >Service.java <<-'END'
		import java.util.ArrayList;
		import java.util.concurrent.*;
		import java.util.concurrent.locks.*;

		public class Service {
		    static final Object monitor = new Object();
		    static final Lock lock = new ReentrantLock();
		    static final ArrayList<int[]> heap = new ArrayList<>();

		    static void refreshCacheSlowly(long millis) {
		        LockSupport.parkNanos(millis * 1000000);
		    }

		    static void guard(String mode, long millis) {
		        Runnable work = () -> refreshCacheSlowly(millis);
		        if (mode.equals("monitor")) {
		            synchronized (monitor) { work.run(); }
		        } else if (mode.equals("lock")) {
		            lock.lock();
		            work.run();
		            lock.unlock();
		        } else if (millis > 0) {
		            System.gc();
		        }
		    }

		    public static void main(String[] args) throws Exception {
		        ExecutorService pool = Executors.newFixedThreadPool(4);
		        while (args[0].equals("gc") && heap.size() < 3000000)
		            heap.add(new int[4]);
		        new Thread(() -> {
		            for (;;) {
		                LockSupport.parkNanos(600000000);
		                guard(args[0], 200);
		            }
		        }, "refresher").start();
		        for (int request = 0;; request++) {
		            Thread.sleep(5);
		            pool.execute(() -> guard(args[0], 0));
		            if (request == 50)
		                System.out.println("ready");
		        }
		    }
		}
	END
	[ -e "$TMPDIR/Service.class" ] || javac -d "$TMPDIR" Service.java
	java -XX:-UsePerfData -XX:TieredStopAtLevel=1 -cp "$TMPDIR" Service "$1" >java.log &
	await grep -q ready java.log
	shift
	weft record "$@" -p $! -- sleep 2.5
}

trial_java_monitor() {
	record_service monitor
	names_first 'Contended lock.*: pool-1-thread' '^refresher .* waited for a timer'
}

trial_java_reentrant_lock() {
	record_service lock
	names_first 'Contended lock.*: pool-1-thread' '^refresher .* waited for a timer'
}

trial_java_collection() {
	record_service gc
	names_first '(Stall|pause).*ended by VM Thread' '^(VM|GC) Thread.* (ran on|waited for) a CPU'
}

# The pool's idle threads park too, and must not pass for a second lock.
has_locks() {
	expect 'the count of locks' "^$1 \$" "$(grep -c 'Contended lock' report)"
}

leads_to_the_holder() {
	names_first 'Contended lock: pool-1-thread' '^refresher .* waited for a timer'
	expect "the holder's stack" 'Service\.refreshCacheSlowly' "$(cat why)"
	expect "the waiter's stack" 'awaited at [^%]*Service\.guard' "$(cat why)"
	has_locks 1
}

trial_java_monitor_holder() {
	record_service monitor -g
	leads_to_the_holder
}

trial_java_reentrant_lock_holder() {
	record_service lock -g
	leads_to_the_holder
}

trial_java_collection_named() {
	record_service gc -g
	names_first 'Stop-the-world pause: .* for garbage collection' \
		'^(VM|GC) Thread.* (ran on|waited for) a CPU'
	has_locks 0
}

# HotSpot has the others wait as in Object.wait(), which is otherwise idle.
trial_java_class_initialiser() {
	cat >Lazy.java <<-'END'
		import java.util.concurrent.locks.LockSupport;

		public class Lazy {
		    static class Settings {
		        static { LockSupport.parkNanos(400000000); }
		        static void read() {}
		    }

		    public static void main(String[] args) throws Exception {
		        Thread.sleep(500);
		        for (int i = 0; i < 3; i++)
		            new Thread(() -> Settings.read(), "reader").start();
		    }
		}
	END
	javac Lazy.java
	weft record -g -- java -XX:-UsePerfData Lazy
	expect 'a finding' 'Contended lock: reader [^.]*lost ([0-9]{3}ms|[0-9.]+s)' "$(weft report | tee report)"
}
