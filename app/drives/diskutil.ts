import { parse } from 'plist';
import { z } from 'zod';
import type { Bus, SmartStatus } from '../protocol/drives';
import { runTool } from './command';
import type { Device } from './device';

const KELVIN_AT_ZERO_CELSIUS = 273;

const infoSchema = z.object({
  VolumeName: z.string().optional(),
  FilesystemType: z.string().optional(),
  BusProtocol: z.string().optional(),
  Internal: z.boolean().optional(),
  ParentWholeDisk: z.string(),
  APFSPhysicalStores: z.array(z.object({ APFSPhysicalStore: z.string() })).optional(),
  SMARTStatus: z.string().optional(),
  SMARTDeviceSpecificKeysMayVaryNotGuaranteed: z
    .object({ TEMPERATURE: z.number().optional(), PERCENTAGE_USED: z.number().optional() })
    .optional(),
});
type Info = z.infer<typeof infoSchema>;

/** A Thunderbolt enclosure tunnels PCI Express, and a laptop has no other external kind. */
const externalBuses: Record<string, Bus> = {
  'PCI-Express': 'thunderbolt',
  PCI: 'thunderbolt',
  Thunderbolt: 'thunderbolt',
  USB: 'usb',
  SATA: 'sata',
  'Disk Image': 'image',
};

function smartStatus(info: Info): SmartStatus | undefined {
  if (info.SMARTStatus !== 'Verified' && info.SMARTStatus !== 'Failing') return undefined;
  const { TEMPERATURE, PERCENTAGE_USED } = info.SMARTDeviceSpecificKeysMayVaryNotGuaranteed ?? {};
  return {
    failing: info.SMARTStatus === 'Failing',
    celsius: TEMPERATURE ? TEMPERATURE - KELVIN_AT_ZERO_CELSIUS : undefined,
    wearPercent: PERCENTAGE_USED,
  };
}

/** Reads what `diskutil info -plist` prints. */
export function parseDiskutilInfo(xml: string): Device {
  const info = infoSchema.parse(parse(xml));
  // An APFS volume's parent is a virtual container, whose store is a partition of the real disk.
  const partition = info.APFSPhysicalStores?.[0]?.APFSPhysicalStore ?? info.ParentWholeDisk;
  return {
    label: info.VolumeName,
    fileSystem: info.FilesystemType,
    bus: info.Internal ? 'internal' : (externalBuses[info.BusProtocol ?? ''] ?? 'unknown'),
    disk: partition.replace(/(s\d+)+$/, ''),
    smart: smartStatus(info),
  };
}

export async function askDiskutil(mountPoint: string): Promise<Device> {
  return parseDiskutilInfo(await runTool('/usr/sbin/diskutil', ['info', '-plist', mountPoint]));
}
