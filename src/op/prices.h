#pragma once

/// What the cost model charges, in cycles of one core unless the name says otherwise. The figures are fitted
/// to timings of random schedules; docs/architecture.md tells how.
namespace mlc::price {

// Register tiles. A leak is the part of the lesser of two overlapping costs that still shows; contention adds
// to it as the two come close.
constexpr double kLoadLeak = 0.035;
constexpr double kLoadContention = 0.91;
constexpr double kVectorLoadFactor = 1.1;
constexpr double kLanewiseLoadFactor = 1.3;
constexpr double kCollidingLoad = 0.56;
constexpr double kTile = 1.5;
constexpr double kSumLoopEntry = 4.9;
constexpr double kResult = 0.43;
constexpr double kAddedResult = 1;
constexpr double kLaneSumLevel = 0.68;
constexpr double kPrefetch = 0.22;

// Copies.
constexpr double kCopiedVector = 1.5;
constexpr double kCopiedRow = 0.43;
constexpr double kTransposedChunk = 0.56;
constexpr double kTransposedVector = 0.75;
constexpr double kCopiedLine = 2;
constexpr double kCopyLeak = 0.75;

// A line between L2 and L1.
constexpr double kLineInSequence = 1.5;
constexpr double kStridedLine = 2.2;
constexpr double kWrittenLine = 6.7;
constexpr double kL2Contention = 0.25;
constexpr double kL2Leak = 0.077;

// A line from further away.
constexpr double kL3Line = 5;
constexpr double kMemoryLine = 13;
constexpr double kStreamedLine = 3.7;
constexpr double kWriteBackFactor = 1.3;
/// On top of the traffic, for each further time that a far line of C is read and written.
constexpr double kRevisitedLine = 3;
constexpr double kUnprefetchedFactor = 0.73;
/// What starting a new run of memory costs, in lines.
constexpr double kRunInLines = 0.094;
constexpr double kUnprefetchedRunInLines = 1.5;
constexpr double kOneStreamFactor = 1.1;
constexpr double kGainPerDoubledStreams = 0.061;
constexpr double kMemoryContention = 0.21;
constexpr double kMemoryLeak = 0.24;

// A page. Scalars suffer more from a miss than vectors, since many loads wait for each.
constexpr double kNearTlbMiss = 1.1;
constexpr double kScalarTlbMiss = 3.5;
constexpr double kPage = 2;
constexpr double kPartlyUsedPage = 12;
constexpr double kPageWalk = 6.5;

// Blocks and threads.
/// For setting out on a walk over blocks, which one block without buffers does not need.
constexpr double kWalk = 120;
constexpr double kCopyCall = 25;
constexpr double kBlock = 90;
/// The slowdown with L2 full of blocks; it grows with the square of the part in use.
constexpr double kFullL2Slowdown = 0.11;
constexpr double kFork = 5000;

}  // namespace mlc::price
