set(LIBRARY_SCRIPTS
  radseg/__init__.py
  radseg/__main__.py
  radseg/cli/__init__.py
  radseg/cli/analysing.py
  radseg/cli/inspecting.py
  radseg/cli/learning.py
  radseg/cli/main.py
  radseg/cli/sampling.py
  radseg/cli/shapes.py
  radseg/core/__init__.py
  radseg/core/annotation.py
  radseg/core/annotation_json.py
  radseg/core/case.py
  radseg/core/exam.py
  radseg/core/findings.py
  radseg/core/from_labels.py
  radseg/core/measurement.py
  radseg/core/on_points.py
  radseg/core/options.py
  radseg/core/progress.py
  radseg/errors.py
  radseg/exams/__init__.py
  radseg/exams/analysis.py
  radseg/exams/catalogue.py
  radseg/exams/lateral_film/__init__.py
  radseg/exams/lateral_film/derived.py
  radseg/exams/lateral_film/films.py
  radseg/exams/lateral_film/locating.py
  radseg/exams/lateral_film/maps.py
  radseg/exams/lateral_film/marking.py
  radseg/exams/lateral_film/projection.py
  radseg/exams/lateral_film/protocol.py
  radseg/exams/lateral_film/recipe.py
  radseg/exams/lateral_film/self_labelling.py
  radseg/exams/lateral_film/sheets.py
  radseg/exams/lateral_film/simulated_injury.py
  radseg/exams/lateral_film/synthesis.py
  radseg/exams/lateral_film/vertebrae.py
  radseg/exams/median_nerve/__init__.py
  radseg/exams/median_nerve/anatomy.py
  radseg/exams/median_nerve/dataset.py
  radseg/exams/median_nerve/detect.py
  radseg/exams/median_nerve/exam.py
  radseg/exams/median_nerve/maps.py
  radseg/exams/median_nerve/measure.py
  radseg/exams/median_nerve/outlining.py
  radseg/exams/median_nerve/ranges.py
  radseg/exams/median_nerve/recipe.py
  radseg/exams/median_nerve/sample.py
  radseg/exams/median_nerve/shape.py
  radseg/exams/median_nerve/synthesis.py
  radseg/exams/pelvic_mri/__init__.py
  radseg/exams/pelvic_mri/anatomy.py
  radseg/exams/pelvic_mri/corrections.py
  radseg/exams/pelvic_mri/dataset.py
  radseg/exams/pelvic_mri/detect.py
  radseg/exams/pelvic_mri/exam.py
  radseg/exams/pelvic_mri/grades.py
  radseg/exams/pelvic_mri/lines.py
  radseg/exams/pelvic_mri/maps.py
  radseg/exams/pelvic_mri/marking.py
  radseg/exams/pelvic_mri/measure.py
  radseg/exams/pelvic_mri/motion.py
  radseg/exams/pelvic_mri/recipe.py
  radseg/exams/pelvic_mri/sagittal.py
  radseg/exams/pelvic_mri/sample.py
  radseg/exams/pelvic_mri/series.py
  radseg/exams/pelvic_mri/slices.py
  radseg/exams/pelvic_mri/synthesis.py
  radseg/exams/spine_shape/__init__.py
  radseg/exams/spine_shape/anatomy.py
  radseg/exams/spine_shape/body.py
  radseg/exams/spine_shape/dataset.py
  radseg/exams/spine_shape/detect.py
  radseg/exams/spine_shape/discs.py
  radseg/exams/spine_shape/exam.py
  radseg/exams/spine_shape/measure.py
  radseg/exams/spine_shape/outlines.py
  radseg/exams/spine_shape/recipe.py
  radseg/exams/spine_shape/sample.py
  radseg/exams/spine_shape/sheets.py
  radseg/exams/temporal_bone/__init__.py
  radseg/exams/temporal_bone/abnormalities.py
  radseg/exams/temporal_bone/anatomy.py
  radseg/exams/temporal_bone/checks.py
  radseg/exams/temporal_bone/dataset.py
  radseg/exams/temporal_bone/detect.py
  radseg/exams/temporal_bone/exam.py
  radseg/exams/temporal_bone/examples.py
  radseg/exams/temporal_bone/finding.py
  radseg/exams/temporal_bone/frames.py
  radseg/exams/temporal_bone/inputs.py
  radseg/exams/temporal_bone/landmarks.py
  radseg/exams/temporal_bone/measure.py
  radseg/exams/temporal_bone/planes.py
  radseg/exams/temporal_bone/recipe.py
  radseg/exams/temporal_bone/sample.py
  radseg/exams/temporal_bone/scan.py
  radseg/exams/temporal_bone/segmenting.py
  radseg/exams/temporal_bone/self_labelling.py
  radseg/exams/temporal_bone/shape_model.py
  radseg/exams/temporal_bone/showing.py
  radseg/exams/temporal_bone/simulation.py
  radseg/exams/temporal_bone/synthesis.py
  radseg/exams/temporal_bone/tissues.py
  radseg/exams/worker_main.py
  radseg/exams/xray_taod/__init__.py
  radseg/exams/xray_taod/anatomy.py
  radseg/exams/xray_taod/dataset.py
  radseg/exams/xray_taod/detect.py
  radseg/exams/xray_taod/exam.py
  radseg/exams/xray_taod/lines.py
  radseg/exams/xray_taod/measure.py
  radseg/exams/xray_taod/moved_parts.py
  radseg/exams/xray_taod/ranges.py
  radseg/exams/xray_taod/recipe.py
  radseg/exams/xray_taod/sample.py
  radseg/export/__init__.py
  radseg/export/overlay.py
  radseg/export/tables.py
  radseg/export/wording.py
  radseg/files.py
  radseg/geometry/__init__.py
  radseg/geometry/contours.py
  radseg/geometry/fitting.py
  radseg/geometry/lines.py
  radseg/geometry/peaks.py
  radseg/geometry/tracing.py
  radseg/imaging/__init__.py
  radseg/imaging/dicom.py
  radseg/imaging/dicom_tags.py
  radseg/imaging/dicom_writing.py
  radseg/imaging/grid.py
  radseg/imaging/image.py
  radseg/imaging/labelled.py
  radseg/imaging/limits.py
  radseg/imaging/manoeuvres.py
  radseg/imaging/pictures.py
  radseg/imaging/reading.py
  radseg/imaging/sources.py
  radseg/imaging/stacking.py
  radseg/imaging/videos.py
  radseg/imaging/volumes.py
  radseg/inference/__init__.py
  radseg/inference/device.py
  radseg/inference/model.py
  radseg/inference/picture.py
  radseg/inference/views.py
  radseg/inference/weights.py
  radseg/inference/worker.py
  radseg/networks/__init__.py
  radseg/networks/blocks.py
  radseg/networks/catalogue.py
  radseg/networks/pyramid.py
  radseg/networks/volume_unet.py
  radseg/panel/__init__.py
  radseg/panel/controls.py
  radseg/panel/editing.py
  radseg/panel/exporting.py
  radseg/panel/frames.py
  radseg/panel/inputs.py
  radseg/panel/module.py
  radseg/panel/prompt.py
  radseg/panel/requirements.py
  radseg/panel/results.py
  radseg/panel/running.py
  radseg/panel/scale.py
  radseg/panel/shape_collection.py
  radseg/panel/shape_search.py
  radseg/resources/__init__.py
  radseg/retrieval/__init__.py
  radseg/retrieval/classifier.py
  radseg/retrieval/collection.py
  radseg/retrieval/descriptors.py
  radseg/retrieval/entries.py
  radseg/retrieval/features.py
  radseg/retrieval/filters.py
  radseg/retrieval/moments.py
  radseg/retrieval/outline_files.py
  radseg/retrieval/polygons.py
  radseg/retrieval/search.py
  radseg/retrieval/shapes.py
  radseg/retrieval/tokens.py
  radseg/scene/__init__.py
  radseg/scene/background_run.py
  radseg/scene/clicks.py
  radseg/scene/hierarchy.py
  radseg/scene/host.py
  radseg/scene/logic.py
  radseg/scene/markups.py
  radseg/scene/open_cases.py
  radseg/scene/result_nodes.py
  radseg/scene/scene_case.py
  radseg/scene/segments.py
  radseg/scene/sketch.py
  radseg/scene/slice_views.py
  radseg/scene/space.py
  radseg/scene/storage.py
  radseg/scene/surfaces.py
  radseg/scene/tables.py
  radseg/scene/volumes.py
  radseg/study/__init__.py
  radseg/study/batch.py
  radseg/study/case_folder.py
  radseg/study/exporting.py
  radseg/study/indexing.py
  radseg/study/one_case.py
  radseg/study/planning.py
  radseg/study/results_folder.py
  radseg/study/typed_table.py
  radseg/training/__init__.py
  radseg/training/augment.py
  radseg/training/clutter.py
  radseg/training/evaluation.py
  radseg/training/index.py
  radseg/training/lettering.py
  radseg/training/loop.py
  radseg/training/losses.py
  radseg/training/pack.py
  radseg/training/recipe.py
  radseg/training/scores.py
  radseg/training/targets.py
  )

set(LIBRARY_RESOURCES
  radseg/resources/labyrinth-shape.npz
  radseg/resources/median-nerve.md
  radseg/resources/median-nerve.safetensors
  radseg/resources/pelvic-mri.md
  radseg/resources/pelvic-mri.safetensors
  radseg/resources/temporal-bone-finder.safetensors
  radseg/resources/temporal-bone.md
  radseg/resources/temporal-bone.safetensors
  radseg/resources/xray-taod.md
  radseg/resources/xray-taod.safetensors
  )

# All modules land in one folder, so the first brings the library for them all.
slicerMacroBuildScriptedModule(
  NAME MedianNerveUS
  SCRIPTS MedianNerveUS.py ${LIBRARY_SCRIPTS}
  RESOURCES Resources/Icons/MedianNerveUS.png ${LIBRARY_RESOURCES}
  WITH_GENERIC_TESTS
  )

slicerMacroBuildScriptedModule(
  NAME PelvicMRI
  SCRIPTS PelvicMRI.py
  RESOURCES Resources/Icons/PelvicMRI.png
  WITH_GENERIC_TESTS
  )

slicerMacroBuildScriptedModule(
  NAME SpineShapeSearch
  SCRIPTS SpineShapeSearch.py
  RESOURCES Resources/Icons/SpineShapeSearch.png
  WITH_GENERIC_TESTS
  )

slicerMacroBuildScriptedModule(
  NAME TempBoneCT
  SCRIPTS TempBoneCT.py
  RESOURCES Resources/Icons/TempBoneCT.png
  WITH_GENERIC_TESTS
  )

slicerMacroBuildScriptedModule(
  NAME XRayTAOD
  SCRIPTS XRayTAOD.py
  RESOURCES Resources/Icons/XRayTAOD.png
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT MedianNerveUS.py)
  slicer_add_python_unittest(SCRIPT PelvicMRI.py)
  slicer_add_python_unittest(SCRIPT SpineShapeSearch.py)
  slicer_add_python_unittest(SCRIPT TempBoneCT.py)
  slicer_add_python_unittest(SCRIPT XRayTAOD.py)
endif()
