# Installing, packing, and the check that a release keeps the promises of those before it.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
LDCONFIG ?= ldconfig

RELEASE := $(shell sed -n 's/^.define RELEASE_VERSION "\(.*\)"/\1/p' proto/version.h)
ARCHIVE := $(BUILD)/physd-$(RELEASE).tar.gz
SCRIPTS := $(addprefix tools/package/,install uninstall man-page dist deb completion.bash) \
           tools/interface/check tests/journal/kept/record

.PHONY: install uninstall dist deb check-interface record-interface record-break

# The scripts take their settings from the environment, where any path is safe.
$(foreach name,DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR LDCONFIG RELEASE, \
    $(eval install uninstall: private export $(name) := $$($(name))))

install: products ## install under PREFIX (/usr/local), or stage that under DESTDIR
	@tools/package/install $(BUILD)

uninstall: ## remove what was installed there
	@tools/package/uninstall

dist: $(BUILD)/viewer.html ## make a source archive
	@tools/package/dist $< $(ARCHIVE) && echo '  $(ARCHIVE)'

deb: dist ## make a Debian package from it; needs debhelper
	@tools/package/deb $(ARCHIVE)

$(BUILD)/describe-ops: $(BUILD)/obj/tools/interface/describe_ops.o $(PROTO)
	$(STEP) $(LINK) $^ -lm -o $@

check-interface: $(BUILD)/libphysd.so $(BUILD)/describe-ops ## compare the ABI and the stored forms with what is promised
	@tools/interface/check $(BUILD)

record-interface: $(BUILD)/libphysd.so $(BUILD)/describe-ops ## promise what has been added to them
	@tools/interface/check $(BUILD) --record

record-break: $(BUILD)/libphysd.so $(BUILD)/describe-ops ## and accept what has changed or gone
	@tools/interface/check $(BUILD) --record-break
