if not meson.is_cross_build()
  test('structure', find_program('dependencies.py'),
    args: [meson.project_source_root(), meson.project_build_root()],
    depends: [pmud, pmuctl],
    suite: 'structure', timeout: 120)
endif
