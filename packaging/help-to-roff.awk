# Turns what "weft COMMAND --help" prints into man(7) markup: options become a tagged list,
# other indented lines stay as they are, and the rest is prose.

function escape(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return "\\&" text
}

function enter(next_block) {
	if (block == next_block)
		return
	if (block == "literal")
		print ".EE"
	if (next_block == "prose")
		print ".PP"
	if (next_block == "literal")
		print ".EX"
	block = next_block
}

/^$/ || /^Options:$/ {
	enter("")
	next
}

sub(/^usage: /, "") {
	print "\\fB" escape($0) "\\fR"
	next
}

# An option's value is in capitals, or else is a literal word with two spaces after it.
match($0, /^ +-[^ ,]+(, -[^ ]+)?( [[A-Z][^ a-z]* | [a-z|]+  )?/) && block != "literal" {
	tag = substr($0, 1, RLENGTH)
	meaning = substr($0, RLENGTH + 1)
	gsub(/^ +| +$/, "", tag)
	sub(/^ +/, "", meaning)
	enter("option")
	print ".TP\n\\fB" escape(tag) "\\fR\n" escape(meaning)
	next
}

block == "option" && sub(/^ +/, "") {
	print escape($0)
	next
}

{
	enter(/^ / ? "literal" : "prose")
	print escape($0)
}

END {
	enter("")
}
