#include "text/tables/printer.h"

#include <errno.h>
#include <stdlib.h>

#include "text/tables/format.h"

#define WRITE_SIZE (64 * KIB)

int print_text(FILE *file, struct strbuf *text)
{
	const size_t size = text->size;
	int err;

	if (text->err)
		return text->err;
	text->size = 0;
	if ((!size || fwrite(text->data, size, 1, file) == 1) && !fflush(file) && !ferror(file))
		return 0;
	err = errno ? -errno : -EIO;
	/* So that whoever flushes the file last does not report this again. */
	clearerr(file);
	return err == -EPIPE ? err : log_error(err, "cannot write the output: %m");
}

int printer__drain(struct printer *printer)
{
	if (printer->out.size < WRITE_SIZE) {
		if (printer->out.err)
			return printer->out.err;
		return printer->held.err;
	}
	return print_text(printer->opts.file, &printer->out);
}

int printer__flush(struct sink *sink)
{
	struct printer *printer = (struct printer *)sink;

	return print_text(printer->opts.file, &printer->out);
}

static int printer_begin(struct sink *sink, const struct table *table)
{
	struct printer *printer = (struct printer *)sink;

	printer->table = table;
	printer->rows = 0;
	printer->held.size = 0;
	if (printer->format->begin)
		printer->format->begin(printer);
	return printer__drain(printer);
}

static int printer_row(struct sink *sink, const struct cell *cells)
{
	struct printer *printer = (struct printer *)sink;

	printer->format->row(printer, cells);
	printer->rows++;
	return printer__drain(printer);
}

static int printer_end(struct sink *sink)
{
	struct printer *printer = (struct printer *)sink;
	const int err = printer->format->end ? printer->format->end(printer) : 0;

	if (err)
		return err;
	return print_text(printer->opts.file, &printer->out);
}

static void printer_destroy(struct sink *sink)
{
	struct printer *printer = (struct printer *)sink;

	strbuf__free(&printer->out);
	strbuf__free(&printer->held);
	free(printer);
}

int printer__new(const struct printer_opts *opts, struct sink **sink)
{
	static const struct format *const formats[] = {
		[PRINT_TEXT] = &text_format,
		[PRINT_JSON] = &json_format,
		[PRINT_CSV] = &csv_format,
	};
	struct printer *printer = malloc(sizeof(*printer));

	if (!printer)
		return -ENOMEM;
	*printer = (struct printer){
		.sink = { printer_begin, printer_row, printer_end, printer_destroy },
		.opts = *opts,
		.format = formats[opts->format],
	};
	*sink = &printer->sink;
	return 0;
}
