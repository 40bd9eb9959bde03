import { getChromium } from './chromium.js'

await getChromium(process.execPath)
