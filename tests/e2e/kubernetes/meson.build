# The image holds no sanitizer's runtime, and is made of this host's own libraries.
if is_disabler(pmud_exporter) or get_option('b_sanitize') != 'none' or meson.is_cross_build()
  subdir_done()
endif

test('image', find_program('run-image'), args: meson.project_build_root(),
  depends: [pmud, pmuctl, pmud_exporter], suite: 'e2e', timeout: 300)
test('manifests', find_program('apply-manifests'), suite: 'e2e', timeout: 300)
