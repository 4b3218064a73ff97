# make install, uninstall and deb. The manual's pages become man pages.

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)

COMMAND_PAGES := $(patsubst Documentation/%.md,%,$(wildcard Documentation/perf*.md))
TOPIC_PAGES := $(filter-out $(COMMAND_PAGES),$(patsubst Documentation/%.md,%,$(wildcard Documentation/*.md)))
MAN_PAGES := $(COMMAND_PAGES:%=man1/%.1) $(TOPIC_PAGES:%=man7/perf-%.7)
COMPLETIONS := bash:bash-completion/completions/perf zsh:zsh/site-functions/_perf fish:fish/vendor_completions.d/perf.fish

# $(call install_page,PAGE,NAME,SECTION). Straight to its place: `sudo make install` leaves no file of root's in build/.
define install_page
	lowdown -s -Tman --out-no-smarty -M title=$(2) -M section=$(3) -M 'source=perf $(VERSION)' \
		-o '$(ROOT)/share/man/man$(3)/$(2).$(3)' Documentation/$(1).md

endef

.PHONY: install uninstall deb

install: $(PERF)
	install -D $(PERF) '$(ROOT)/bin/perf'
	rm -rf '$(ROOT)/share/perf/tests'
	install -d '$(ROOT)/share/perf/tests'
	cp -R tests/shell '$(ROOT)/share/perf/tests'
	chmod -R a+rX '$(ROOT)/share/perf'
	umask 022 && mkdir -p '$(ROOT)/share/man/man1' '$(ROOT)/share/man/man7'
	$(foreach page,$(COMMAND_PAGES),$(call install_page,$(page),$(page),1))
	$(foreach page,$(TOPIC_PAGES),$(call install_page,$(page),perf-$(page),7))
	chmod 644 $(MAN_PAGES:%='$(ROOT)/share/man/%')
	for pair in $(COMPLETIONS); do \
		install -D -m 644 "util/install/completion/perf.$${pair%:*}" "$(ROOT)/share/$${pair#*:}" || exit; done

uninstall:
	rm -rf '$(ROOT)/share/perf/tests'
	rm -f '$(ROOT)/bin/perf' $(MAN_PAGES:%='$(ROOT)/share/man/%') \
		$(foreach pair,$(COMPLETIONS),'$(ROOT)/share/$(lastword $(subst :, ,$(pair)))')
	[ ! -d '$(ROOT)/share/perf' ] || rmdir --ignore-fail-on-non-empty '$(ROOT)/share/perf'

# It installs under /usr/local: ahead of the distribution's /usr/bin/perf in PATH, and leaving that as it is.
deb: $(PERF)
	rm -rf build/deb
	$(MAKE) install DESTDIR=build/deb/debian/package PREFIX=/usr/local
	util/install/make-deb build/deb $(VERSION)
