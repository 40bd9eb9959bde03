// Electron's entry.
import { runDesktop } from './desktop/app.ts'
import { installationAt } from './system/installation.ts'

runDesktop(installationAt(import.meta.dirname))
