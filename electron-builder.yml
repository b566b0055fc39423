appId: app.tributary.desktop
directories:
  buildResources: assets
  output: dist
files:
  - out
  - build/Release/tributary.node
  - build/Release/gpu
  # That folder has the few libraries that we use of these, and this one is for tests.
  - '!node_modules/@node-llama-cpp'
  - '!build/Release/gpu/faulty-backend.so'
  - '!build/Release/gpu/metal-stand-in.so'
  # Piscina's optional addon for thread priorities.
  - '!node_modules/@napi-rs/nice*/**'
  # PDF.js's optional addon for drawing pages.
  - '!node_modules/@napi-rs/canvas*/**'
  # ONNX Runtime has a build for every browser and GPU interface, and we run the one for Node.
  - '!node_modules/onnxruntime-web/{docs,lib,dist/*}'
  - node_modules/onnxruntime-web/dist/{ort.node.min.mjs,ort-wasm-simd-threaded.{mjs,wasm}}
  # These packages hold a binary for every platform.
  - '!node_modules/tokenizers/*.node'
  - node_modules/tokenizers/tokenizers.${platform}-{${arch},${arch}-gnu}.node
  - '!node_modules/@photostructure/sqlite/{src,prebuilds/*/*.node}'
  - node_modules/@photostructure/sqlite/prebuilds/${platform}-${arch}/*.glibc.node
asarUnpack:
  - '**/*.node'
  - build/Release/gpu/**
extraResources:
  - { from: assets/tributary, to: bin/tributary }
  - { from: LICENSE, to: LICENSE.txt }
  - { from: docs/notices.md, to: notices.md }
  - { from: node_modules/node-addon-api/LICENSE.md, to: LICENSE.node-addon-api.md }
  - { from: assets/LICENSE.onnxruntime.txt, to: LICENSE.onnxruntime.txt }
  - { from: node_modules/pdfjs-dist/LICENSE, to: LICENSE.pdfjs.txt }
  - { from: node_modules/pdfjs-dist/cmaps/LICENSE, to: LICENSE.cmaps.txt }
# Every addon uses Node-API, so one build serves both Node and Electron.
npmRebuild: false
publish: null
electronFuses:
  # The command line is the app's own executable, run as Node.
  runAsNode: true
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  # Apple Silicon runs no unsigned code, and flipping a fuse breaks Electron's own signature.
  resetAdHocDarwinSignature: true
mac:
  target:
    - { target: dmg, arch: arm64 }
    - { target: zip, arch: arm64 }
  category: public.app-category.productivity
  minimumSystemVersion: '14.0'
  darkModeSupport: true
  hardenedRuntime: true
  # Signing and notarising happen only with the credentials that docs/development.md lists.
  notarize: true
  entitlements: assets/entitlements.plist
  entitlementsInherit: assets/entitlements.plist
  extendInfo:
    NSRemovableVolumesUsageDescription: Tributary keeps a model's weights on the drives you choose, and reads the documents that you choose there.
linux:
  target: dir
  category: Utility
