# SPDX-License-Identifier: GPL-2.0-or-later
# The man pages, which need python3 and lowdown, and completion for bash and zsh.

datadir ?= $(PREFIX)/share
mandir ?= $(datadir)/man
bashcompletiondir ?= $(datadir)/bash-completion/completions
zshcompletiondir ?= $(datadir)/zsh/site-functions

# Every name that a document's page can have, so that uninstalling needs no converter.
DOCUMENTS := $(wildcard Documentation/*.md)
MAN_NAMES = $(addprefix ringside-,$(basename $(notdir $(DOCUMENTS))) \
	$(shell sed -n 's/^<!-- man: \(.*\) -->$$/\1/p' /dev/null $(DOCUMENTS)))
MAN_FILES = man1/ringside.1 man3/libringside.3 \
	$(foreach section,1 5 7,$(MAN_NAMES:%=man$(section)/%.$(section)))

.PHONY: man install-man uninstall-man install-completion uninstall-completion

man: $(BUILD)/ringside
	$(call require,$(PYTHON):python3 lowdown:lowdown)
	$(RM) -r $(BUILD)/man
	$(PYTHON) -B scripts/manual.py $< $(BUILD)/man

# Not by way of the build tree, whose owner could not remove root's directories.
install-man: $(BUILD)/ringside
	$(call require,$(PYTHON):python3 lowdown:lowdown)
	set -e; pages=$$(mktemp -d); trap 'rm -r "$$pages"' EXIT; \
	$(PYTHON) -B scripts/manual.py $< "$$pages"; \
	for section in 1 3 5 7; do \
		install -D -m 644 -t '$(DESTDIR)$(mandir)'/man$$section "$$pages"/man$$section/*; \
	done

uninstall-man:
	@$(RM) $(foreach file,$(MAN_FILES),'$(DESTDIR)$(mandir)/$(file)')

# $(call install_completion,FILE,DIRECTORY,NAME) also tells the file where its helper is.
install_completion = install -D -m 644 $(1) '$(DESTDIR)$(2)/$(3)' && \
	sed -i "s|_ringside_helper=.*|_ringside_helper='$(datadir)/ringside/candidates'|" \
		'$(DESTDIR)$(2)/$(3)'

install-completion:
	install -D -m 755 -t '$(DESTDIR)$(datadir)/ringside' completion/candidates
	$(call install_completion,completion/ringside.bash,$(bashcompletiondir),ringside)
	$(call install_completion,completion/_ringside,$(zshcompletiondir),_ringside)

uninstall-completion:
	$(RM) '$(DESTDIR)$(datadir)/ringside/candidates' '$(DESTDIR)$(bashcompletiondir)/ringside' \
		'$(DESTDIR)$(zshcompletiondir)/_ringside'
	-rmdir '$(DESTDIR)$(datadir)/ringside'
