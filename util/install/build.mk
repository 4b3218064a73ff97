# make install, uninstall and deb. The manual's pages become man pages.

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)

COMMAND_PAGES := $(patsubst Documentation/%.md,%,$(wildcard Documentation/perf*.md))
TOPIC_PAGES := $(filter-out $(COMMAND_PAGES),$(patsubst Documentation/%.md,%,$(wildcard Documentation/*.md)))
MAN_PAGES := $(COMMAND_PAGES:%=man1/%.1) $(TOPIC_PAGES:%=man7/perf-%.7)
COMPLETIONS := bash:bash-completion/completions/perf zsh:zsh/site-functions/_perf fish:fish/vendor_completions.d/perf.fish

define to_man_page
	@mkdir -p $(@D)
	lowdown -s -Tman --out-no-smarty -M title=$(basename $(@F)) -M section=$(subst .,,$(suffix $@)) \
		-M 'source=perf $(VERSION)' -o $@ $<
endef

build/man/man1/%.1: Documentation/%.md
	$(to_man_page)

build/man/man7/perf-%.7: Documentation/%.md
	$(to_man_page)

.PHONY: install uninstall deb

install: $(PERF) $(MAN_PAGES:%=build/man/%)
	install -D $(PERF) '$(ROOT)/bin/perf'
	rm -rf '$(ROOT)/share/perf/tests'
	install -d '$(ROOT)/share/perf/tests'
	cp -R tests/shell '$(ROOT)/share/perf/tests'
	chmod -R a+rX '$(ROOT)/share/perf'
	for page in $(MAN_PAGES); do install -D -m 644 "build/man/$$page" "$(ROOT)/share/man/$$page" || exit; done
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
