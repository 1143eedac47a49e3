import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;

/**
 * Loads and unloads classes of one shape, so that each gets the memory of the one before. They differ
 * in their own name, their method's, or its line. Each calls access(2) once, beneath as many frames
 * of descend() as the last digit of its number, plus one.
 */
public class Churn extends ClassLoader {
    static final int PLAIN = 100;

    public static void touch() {
        new File("mould").canRead();
    }

    static void writeText(DataOutputStream out, String... texts) throws IOException {
        for (String text : texts) {
            out.writeByte(1);
            out.writeUTF(text);
        }
    }

    static void writeConstant(DataOutputStream out, int tag, int... indices) throws IOException {
        out.writeByte(tag);
        writeShorts(out, indices);
    }

    static void writeShorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values)
            out.writeShort(value);
    }

    /** A static method that calls another, on one line. */
    static void writeMethod(DataOutputStream out, int name, int callee, int line)
            throws IOException {
        writeShorts(out, 8, name, 6, 1, 8, 0, 28, 0, 0, 0, 4);
        writeConstant(out, 0xb8, callee);
        out.writeByte(0xb1);
        writeShorts(out, 0, 1, 9, 0, 6, 1, 0, line);
    }

    /** class NAME { static { METHOD(); } static void METHOD() { Churn.touch(); } } */
    static byte[] assemble(String name, String method, int line) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);

        writeShorts(out, 0xcafe, 0xbabe, 0, 50, 17);
        writeText(out, name, "java/lang/Object", "Churn", method, "touch", "()V", "<clinit>",
                  "Code", "LineNumberTable");
        for (int text = 1; text <= 3; text++)
            writeConstant(out, 7, text);
        writeConstant(out, 12, 4, 6);
        writeConstant(out, 12, 5, 6);
        writeConstant(out, 10, 10, 13);
        writeConstant(out, 10, 12, 14);
        writeShorts(out, 1, 10, 11, 0, 0, 2);
        writeMethod(out, 7, 15, 1);
        writeMethod(out, 4, 16, line);
        out.writeShort(0);
        return bytes.toByteArray();
    }

    static void descend(int depth, int number) throws Exception {
        if (depth > 0) {
            descend(depth - 1, number);
            return;
        }
        int varied = (number - PLAIN) / 10;
        String name = "Mould" + (varied == 1 ? number : PLAIN);
        byte[] bytes = assemble(name, "act" + (varied == 2 ? number : PLAIN),
                                varied == 3 ? number : PLAIN);
        Churn loader = new Churn();

        loader.defineClass(name, bytes, 0, bytes.length);
        Class.forName(name, true, loader);
    }

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        while (!new File("gate").exists())
            Thread.sleep(20);
        for (int number = PLAIN + 10; number < PLAIN + 40; number++) {
            descend(number % 10, number);
            // Every other is gone as soon as can be, perhaps before it has been named.
            Thread.sleep(number % 2 * 10);
            System.gc();
            System.gc();
        }
    }
}
