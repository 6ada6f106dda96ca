# The component "wheel": what the Python package holds besides its own source. An ordinary install leaves it out.

set(wheel_only COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS mxnet ebb_probe LIBRARY DESTINATION ebbnet/lib ${wheel_only})
install(TARGETS ebb RUNTIME DESTINATION ebbnet/bin ${wheel_only})
install(FILES python/ebbnet.pth python/_ebbnet_hook.py DESTINATION . ${wheel_only})

# The image codecs go along too. The library looks for them beside itself first.
foreach(codec ${EBB_CODEC_LIBRARIES})
  get_filename_component(name ${codec} NAME)
  file(REAL_PATH ${codec} original)
  install(FILES ${original} DESTINATION ebbnet/lib RENAME ${name} ${wheel_only})
endforeach()
