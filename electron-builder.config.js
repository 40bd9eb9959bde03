import { pathToFileURL } from 'node:url'

const { GITHUB_SERVER_URL, GITHUB_REPOSITORY, CSC_LINK, CSC_NAME } = process.env
const isSigned = Boolean(CSC_LINK || CSC_NAME)

/** The build and its dependencies, less sources and SQLite's binaries for other systems. */
const filesFor = (system) => [
  'bin',
  'out',
  'resources',
  'LICENSE',
  '!node_modules/better-sqlite3/{deps,src}',
  '!node_modules/node-addon-api',
  '!node_modules/@types/**',
  '!node_modules/**/*.{map,ts,cts,mts}',
  `!node_modules/better-sqlite3/prebuilds/!(${system}-\${arch}.node)`,
]

/** @type {import('electron-builder').Configuration} */
export default {
  appId: 'app.sluice.desktop',
  artifactName: 'Sluice-${version}-${os}-${arch}.${ext}',
  directories: { output: 'dist', buildResources: 'resources' },
  icon: 'resources/icon.png',
  // A deb must name a home page.
  extraMetadata: {
    homepage: GITHUB_REPOSITORY
      ? `${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}`
      : pathToFileURL('/opt/Sluice').href,
    author: { name: 'The Sluice contributors' },
  },
  publish: null,
  // SQLite's prebuilt binary serves both Node and Electron.
  npmRebuild: false,
  // All that runs outside Electron's main thread is a plain file: see `installationAt`.
  asarUnpack: ['package.json', 'bin/**', 'out/main/**', 'resources/**', 'node_modules/**'],
  electronFuses: {
    // The wrapper runs on the app's own Node.
    runAsNode: true,
    // This fuse also decides on NODE_EXTRA_CA_CERTS, which the bridge needs behind a company's proxy.
    enableNodeOptionsEnvironmentVariable: true,
    enableNodeCliInspectArguments: false,
    enableEmbeddedAsarIntegrityValidation: true,
    onlyLoadAppFromAsar: true,
    grantFileProtocolExtraPrivileges: false,
    resetAdHocDarwinSignature: true,
  },
  mac: {
    files: filesFor('darwin'),
    target: { target: 'dmg', arch: ['arm64', 'x64'] },
    category: 'public.app-category.developer-tools',
    // Apple silicon runs nothing that has no signature at all.
    ...(!isSigned && { identity: '-', hardenedRuntime: false }),
  },
  win: { files: filesFor('win32'), target: 'nsis' },
  nsis: { oneClick: true, perMachine: false },
  linux: {
    files: filesFor('linux'),
    target: ['AppImage', 'deb'],
    // The deb links this name into /usr/bin, and `sluice` is the command line's.
    executableName: 'sluice-desktop',
    category: 'Development',
    maintainer: 'The Sluice contributors',
  },
}
